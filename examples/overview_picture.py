"""Draw the README's picture: python examples/overview_picture.py [FILE]"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import polars as pl
from PIL import Image

import halfmax as hm

HERE = Path(__file__).parent
CURVES = {1032: "Both plateaus were reached", 1607: "The curve has not levelled off"}

screen = pl.read_csv(HERE / "toxcast.csv")
plt.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
figure, panels = plt.subplots(2, 2, figsize=(8.6, 5.6), dpi=130, sharey="row", layout="constrained")
figure.get_layout_engine().set(hspace=0.07, wspace=0.05)
for (curve, title), (above, below) in zip(CURVES.items(), panels.T, strict=True):
    points = screen.filter(curve=curve)
    fit = hm.fit("4pl", points["dose"], points["response"])
    hm.plots.curve(fit, above).set(title=title, xlabel="Dose (µM)")
    hm.plots.profile(fit, "EC50", below).set(xlabel="EC50 (µM)")
for panel in panels[:, 1]:
    panel.set_ylabel("")
panels[1, 0].get_legend().remove()

# A palette keeps the file small.
figure.canvas.draw()
picture = Image.frombuffer("RGBA", figure.canvas.get_width_height(), figure.canvas.buffer_rgba()).convert("RGB")
picture.quantize(256).save(sys.argv[1] if sys.argv[1:] else HERE.parent / "docs/images/overview.png", optimize=True)
