"""`halfmax models` and `halfmax generate`."""

from typing import Annotated

import typer


def models() -> None:
    """List the built-in models and their equations, by field."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    import halfmax as hm
    from halfmax.generated import RESPONSES

    table = Table(box=None, padding=(0, 2, 0, 0))
    table.add_column("model", no_wrap=True)
    table.add_column("equation", overflow="fold")
    table.add_column("what it is")
    fields: dict[str, list[tuple[str, str, str]]] = {}
    for name, model in hm.models().items():
        spec = model.spec
        equation = f"{'log10(y)' if spec.log_response else 'y'} = {spec.formula}" if spec.formula else ""
        fields.setdefault(spec.field_of_use, []).append((", ".join([name, *spec.aliases]), equation, spec.description))
    for name, joint in hm.joint_models().items():
        fields.setdefault("PK/PD, for `halfmax joint`", []).append((name, joint.equations, joint.spec.description))
    fields["Responses, as in oral-1cpt+direct"] = [(f"+{name}", "", text) for name, text in RESPONSES.items()]
    for field, rows in fields.items():
        table.add_row()
        table.add_row(Text(field, "bold"))
        for name, *rest in rows:
            table.add_row(*map(Text, (f"  {name}", *rest)))
    console = Console()
    (console if console.is_terminal else Console(width=200)).print(table)


def generate(
    check: Annotated[bool, typer.Option("--check", help="Change nothing, and fail on drift.")] = False,
) -> None:
    """Write generated/ from the declarations in derive/catalogue.py."""
    from halfmax.derive.generate import generate

    differences = generate(check=check)
    for difference in differences:
        print(difference if check else f"Updated: {difference.replace(' is ', ' was ').replace(' has ', ' had ')}")
    if check and differences:
        print("Run `halfmax generate`, and commit the result.")
        raise typer.Exit(1)
    print("generated/ is up to date.")
