"""What the tests of reports share."""

HOSTILE = [
    "</script><script>document.title = 'run'</script>",
    "<img src=x onerror=\"document.title = 'run'\">",
    "{{ 7*7 }} & <!-- ${x} \\ '",
    "__proto__",
    "007",
    "薬 \u2028 💊" + "long" * 200,
]


def spoilt(page):
    """Texts that leave their chart or overlap another, and elements whose content is cut off."""
    return page.evaluate(
        """() => {
        const found = [], box = (node) => node.getBoundingClientRect();
        for (const chart of document.querySelectorAll("svg[role=img]")) {
          const [frame, card] = [box(chart), box(chart.closest(".card"))];
          if (frame.right > card.right) found.push("chart");
          const texts = frame.width ? [...chart.querySelectorAll("text")] : [];
          texts.forEach((own, i) => {
            const a = box(own), inset = (a.height > a.width ? 0 : a.height / 6);
            const past = [frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom];
            if (Math.max(...past) > 1) found.push(own.textContent);
            for (const other of texts.slice(0, i)) {
              const b = box(other);
              if (a.left < b.right && b.left < a.right && a.top + inset < b.bottom && b.top < a.bottom - inset)
                found.push(`${own.textContent} on ${other.textContent}`);
            }
          });
        }
        for (const node of document.querySelectorAll("html, .card, h1, h2, th, td, button, p")) {
          const tall = getComputedStyle(node).overflowY !== "visible" && node.scrollHeight > node.clientHeight + 1;
          const wide = node.scrollWidth > node.clientWidth + 1;
          if (node.clientWidth && (wide || tall)) found.push(node.outerHTML.slice(0, 60));
        }
        return found;
        }"""
    )
