# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Machine Vision for Fruit Inspection
#
# Papers on inspecting fruit by camera report high accuracies, and seldom publish code or photos.
# This book rebuilds four of them step by step, tests their {glue:text}`claims` claims, and tries to
# do each job better. **[Start reading](walnut/01_paper.ipynb)**, see
# **[the verdicts](across/scoreboard.ipynb)**, or **[use your own fruit](own-data.md)**.

# %% tags=["parameters", "remove-cell"]
results = ""  # a build's folder of results; empty: use the recorded full edition

# %% tags=["remove-input"]
from functools import reduce
from operator import getitem

import numpy as np
from matplotlib import colormaps

from fruitbook import all_evidence, estimate, joint_banner, quote
from fruitlib import report
from fruitlib.blueberry import synthetic
from fruitlib.blueberry.augment import Boxed
from fruitlib.cherry.photos import alter
from fruitlib.imaging import label_boxes, mark, resize
from fruitlib.pear.bruise import BruiseMap
from fruitlib.pear.crops import gather
from fruitlib.pear.stack import Stack
from fruitlib.simulate import blueberry, cherry, pear, walnut
from fruitlib.walnut import find_nut, segment, shell

report.start_page()
studies = all_evidence(results)
quote(claims=sum(len(evidence.claims) for evidence in studies.values()))


def score(study: str, page: str, *keys: str) -> str:
    return f"{reduce(getitem, keys, studies[study].pages[page])['value']:.2f}"


GRADE = "balanced_accuracy"
findings = {
    "walnut": "Two thresholds grade real hazelnuts at "
    f"{score('walnut', 'experiment_hazelnut', GRADE, 'paper')}, but cannot see a pale crack.",
    "cherry": f"A small network scores {score('cherry', '04_evaluation', 'accuracy')} on simulated "
    f"cherries, and {score('cherry', 'experiment_plum', GRADE, 'paper')} on real plums.",
    "blueberry": "YOLO-BLBE finds real berries at "
    f"{score('blueberry', 'experiment_blueberry', 'map50', 'paper')}, and a pretrained detector at "
    f"{score('blueberry', 'experiment_blueberry', 'map50', 'better')}.",
    "pear": f"ResNet50 dates simulated bruises at {score('pear', 'experiment', GRADE, 'resnet')}, "
    "but a drifting lamp can pass for a bruise.",
}
captions = [f"{study.capitalize()}. {finding}" for study, finding in findings.items()]

nut = walnut.best_view(walnut.grow(np.random.default_rng(3), ["T-crack"], "rough"))
bush = blueberry.photograph("near", np.random.default_rng(2), 320)
pilot, bruised = gather(*pear.trays(12, 1000)), gather(*pear.trays(6)).fruit[6:8]
labels = pilot.table.label.to_numpy()
bruise_map = BruiseMap.fit(pilot.fruit, labels == "sound")
heat = colormaps["magma"](bruise_map.inspect(bruised[0])[0] / 10, bytes=True)[..., :3]
heat = resize(heat, 220, 290)
heat[resize(bruised[0].mask.astype(np.float32), 220, 290) < 0.6] = 50
overview = [  # the README's picture is these four, side by side
    shell.crop(mark(nut.image, segment(nut.image).defects), nut.nut).image,
    cherry.best_view(cherry.grow(np.random.default_rng(0), "twin"), side=320).image,
    label_boxes(bush.image, bush.boxes, bush.boxes[:, 4]),
    np.pad(heat, [(15, 15), (50, 50), (0, 0)], constant_values=50),
]
report.gallery(overview, captions)

# %% [markdown]
# A perfect score is 1. Below is more on each study, with 95% intervals in brackets, and then
# {ref}`where to go next <paths>`. All pictures on this page are simulated.
#
# ## Walnuts: a threshold sees only the dark

# %% tags=["remove-input"]
photo = walnut.best_view(walnut.grow(np.random.default_rng(3), ["T-crack"], "rough"))
lamp = np.where(photo.nut, np.interp(range(640), [150, 400, 520], [1.15, 1.05, 0.3]), 1)
shaded = (photo.image * lamp[..., None]).clip(0, 255).astype(np.uint8)
nut = find_nut(shaded)
even, uneven = (
    shell.crop(mark(image, segment(image).defects), nut).image for image in (photo.image, shaded)
)
crop = shell.crop(shaded, nut)
report.pictures(
    [shell.crop(photo.image, nut).image, even, uneven, mark(crop.image, shell.flatten(crop) < 0.4)],
    ["a cracked walnut", "the paper's threshold", "the same, lit from the left", "shading removed"],
)
report.show(
    "A crack, and in blue what is taken for a defect.",
    "The paper's threshold finds a dark crack, but takes shade for damage too.",
)
hazelnuts, chestnuts = (studies["walnut"].pages[f"experiment_{n}nut"] for n in ("hazel", "chest"))
for name in ("paper", "better"):
    quote(**{
        f"hazelnut_{name}": estimate(hazelnuts["balanced_accuracy"][name]),
        f"chestnut_{name}": estimate(chestnuts["dice"][name]),
    })  # fmt: skip
quote(
    hazelnuts=hazelnuts["test"]["items"],
    hazelnut_chance=hazelnuts["balanced_accuracy"]["baseline"],
    chestnuts=chestnuts["dice"]["photos"],
    whole_nut=estimate(chestnuts["dice"]["the whole nut"]),
)

# %% [markdown]
# [The paper's method](walnut/01_paper.ipynb) grades {glue:text}`hazelnuts` photos of real
# hazelnuts with a {term}`balanced accuracy` of [{glue:text}`hazelnut_paper`](result-hazelnut),
# where guessing scores [{glue:text}`hazelnut_chance`](result-hazelnut). But it cannot see a pale
# crack. On {glue:text}`chestnuts` photos of chestnuts, its outlines have a {term}`Dice score` of
# [{glue:text}`chestnut_paper`](result-chestnut); marking the whole nut scores
# [{glue:text}`whole_nut`](result-chestnut). [Our better way](walnut/06_better_way.ipynb), designed
# partly on these nuts, scores [{glue:text}`hazelnut_better`](result-hazelnut) and
# [{glue:text}`chestnut_better`](result-chestnut).
#
# ## Cherries: the test must be new fruit

# %% tags=["remove-input"]
rng = np.random.default_rng(0)
one, other = (cherry.best_view(cherry.grow(rng, "crack"), side=288).image for _ in range(2))
report.pictures(
    [alter(one, turn=70, zoom=1.1), alter(one, turn=200, mirror=True), one, other],
    [
        "learnt: a turned copy",
        "learnt: a mirrored copy",
        "tested: the original",
        "tested: new fruit",
    ],
)
report.show(
    "Two training images, and two ways to test.",
    "Only the last photo asks the network something new. The paper does not say which it used.",
)
plums = studies["cherry"].pages["experiment_plum"]
quote(
    plums=plums["test"]["items"],
    plum_paper=estimate(plums["balanced_accuracy"]["paper"]),
    plum_better=estimate(plums["balanced_accuracy"]["better"]),
    plum_chance=plums["balanced_accuracy"]["baseline"],
    simulated=estimate(studies["cherry"].pages["04_evaluation"]["accuracy"]),
)

# %% [markdown]
# [The paper's small network](cherry/01_paper.ipynb) reaches a balanced accuracy of
# [{glue:text}`simulated`](cherry/04_evaluation.ipynb#which-classes-are-confused) on our simulated
# cherries. On {glue:text}`plums` photos of real plums it reaches
# [{glue:text}`plum_paper`](result-plum), where guessing scores
# [{glue:text}`plum_chance`](result-plum). We also measure [what testing on the originals
# adds](cherry/04_evaluation.ipynb). [A pretrained network](cherry/experiment.ipynb), chosen while
# looking at these plums, scores [{glue:text}`plum_better`](result-plum) on new fruit.
#
# ## Blueberries: enhancing marks the answer

# %% tags=["remove-input"]
scene = blueberry.photograph("near", np.random.default_rng(2), 256)
report.pictures(
    [
        scene.image,
        label_boxes(scene.image, scene.boxes, scene.boxes[:, 4]),
        synthetic.enhance(scene.image),
        synthetic.synthesise(Boxed(scene.image, scene.boxes)).image,
    ],
    ["a bush", "its true boxes", "enhanced, as we read it", "a synthetic image"],
)
report.show(
    "The paper pastes enhanced berries onto the original photo.",
    "To do so, one must already know where they are.",
)
bushes = studies["blueberry"].pages["experiment_blueberry"]
quote(
    bushes=bushes["test"]["items"],
    berry_paper=estimate(bushes["map50"]["paper"]),
    berry_better=estimate(bushes["map50"]["better"]),
    berry_gain=estimate(bushes["map50"]["gain"]),
)

# %% [markdown]
# On {glue:text}`bushes` real test photos, a narrow build of
# [the paper's detector](blueberry/01_paper.ipynb) has an {term}`mAP50` of
# [{glue:text}`berry_paper`](blueberry-scores). [Our better way](blueberry/experiment.ipynb) has
# [{glue:text}`berry_better`](blueberry-scores), a difference of
# [{glue:text}`berry_gain`](blueberry-scores). Each had one seed. [The
# trials](blueberry/07_ablation.ipynb) give the paper's detector its whole pipeline and budget, and
# show what testing on synthetic images adds.
#
# ## Pears: a lamp can pass for a bruise

# %% tags=["remove-input"]
stack, shown = Stack.fit(pilot.fruit, labels), []
for one in bruised:
    colour = (1.4 * one.spectra[..., [20, 14, 6]]).clip(0, 1)
    heat = colormaps["magma"](bruise_map.inspect(one)[0] / 10)[..., :3]
    edge = resize(one.mask.astype(np.float32), 180, 240)[..., None] > 0.6
    for view in (colour, stack.image(one), heat):
        view = np.where(edge, resize((255 * view).astype(np.uint8), 180, 240), np.uint8(50))
        shown.append(np.pad(view, [(14, 14), (14, 14), (0, 0)], constant_values=50))
report.pictures(shown, ["to the eye", "the paper's input", "our bruise map"] * 2)
report.show(
    "Two pears, a day after a squeeze.",
    "The paper stacks three principal components. We compare each pixel with its own pear.",
)
pears = studies["pear"].pages
scores = pears["experiment"]["balanced_accuracy"]
quote(
    pears=pears["experiment"]["test"]["items"],
    pear_paper=estimate(scores["resnet"]),
    pear_better=estimate(scores["better"]),
    pear_chance=scores["baseline"],
    drift_paper=estimate(pears["05_leaks"]["drift_alone"]["ResNet50, frozen"]),
    drift_better=estimate(pears["06_better_way"]["drift_alone"]["the same everywhere"]),
    drift_strip=estimate(pears["06_better_way"]["drift_alone"]["on a strip"]),
)

# %% [markdown]
# All our pears are simulated. On {glue:text}`pears` images, [the paper's
# network](pear/01_cubes.ipynb), {term}`frozen`, dates bruises with a balanced accuracy of
# [{glue:text}`pear_paper`](result-simulated-pear), where guessing scores
# [{glue:text}`pear_chance`](result-simulated-pear). But the paper scans each class on a day of its
# own, and under [a drifting lamp](pear/05_leaks.ipynb) the network scores
# [{glue:text}`drift_paper`](pear/05_leaks.ipynb#a-control-with-no-bruise-at-all) on pears that were
# never bruised. [Our better way](pear/06_better_way.ipynb) scores
# [{glue:text}`pear_better`](result-simulated-pear) on the bruises, and
# [{glue:text}`drift_better`](pear/06_better_way.ipynb#lamps-that-drift) on that lamp alone. A drift
# that is uneven takes it to [{glue:text}`drift_strip`](pear/06_better_way.ipynb#lamps-that-drift).
#
# (paths)=
# ## Where to start
#
# - **To read**, begin with [the walnut paper](walnut/01_paper.ipynb). You need Python and NumPy,
#   but no image processing or machine learning; the [glossary](glossary.md) has the terms. In a
#   hurry, read the [scoreboard](across/scoreboard.ipynb) and
#   [Leakage and small test sets](across/leakage.ipynb).
# - **To replicate**, see [Building the book](building.md): one command reruns every notebook. Then
#   check [our readings](readings.md) of the papers, and the [data sets](datasets.md).
# - **To grade your own fruit**, [choose a method](across/choosing.ipynb) and follow
#   [Your own data](own-data.md). One command gives a report and a model, and a second grades new
#   images, [quickly](speed.md). Then take it [to a sorting line](line/01_decision.ipynb).
# - **To teach**, see [Teaching](teaching.md) for labs that run on a laptop, and
#   [Publishing](publishing.md) to put up a copy of your own.
#
# ## How to read the evidence
#
# **Every page names its data** in a banner near the top. *Simulated* specimens come with exact
# truth, but hold only what we thought to put in them. *Public stand-ins* are real photos of the
# same or a similar fruit. The authors' own data is not public.
#
# **There are two editions**, and the foot of each page says which this is. The quick edition runs
# in minutes on simulated specimens. The full edition adds the public photos and larger budgets.
# There is one set of findings, the full edition's: the quick one shows them as they were recorded.
#
# **Brackets hold 95% intervals.** To find one, we draw fruit at random from those tested, with
# replacement, score them again, and keep the middle 95% of many such scores. Whole fruit are
# drawn, because six photos of one nut are not six pieces of evidence. When two methods are
# compared, both are scored on the same draws, which makes the comparison *paired*. A verdict on a
# trained network also allows for [the luck of training](across/leakage.ipynb).
#
# **Where a paper is silent, we choose**, and call the choice [our reading](readings.md). The papers
# themselves are in the [references](references.md).

# %% tags=["remove-input"]
joint_banner(studies, "scores on public stand-ins and simulated fruit.")
