from functools import partial
from typing import Any

import streamlit as st

from kseg.lesson import exercises, sketches
from kseg.lesson.canvas import LARGEST_K, Frame
from kseg.lesson.plan import PLAN
from kseg.output import render
from kseg.segmentation.scores import agreement
from kseg.segmentation.settings import Settings
from kseg.studies import charts, tuning, tuning_charts
from kseg.ui import (
    cache,
    choices,
    components,
    controls,
    lesson_page,
    points,
    shell,
    views,
    weights,
    widgets,
)

space = shell.begin(__file__)
with st.sidebar:
    controls.picture()
    widgets.note("The figures are worked out live, from this picture or from points.")


def segmented(**settings: Any) -> Any:
    """A thumbnail result of the chosen picture, with these settings over the defaults."""
    return cache.segmented(space.item, Settings.of(**settings), cache.THUMBNAIL)


def example(title: str, **settings: Any) -> None:
    """Show the picture under these settings, with its scores."""
    result = segmented(**settings)
    widgets.tile(views.drawn(result), title, f"RMSE {result.rmse:.1f}, PSNR {result.psnr:.1f} dB")


def topic(title: str, text: str, equation: str = "") -> Any:
    """Lays out the words, and returns the place for their figure."""
    words, figure = st.columns([3, 2], gap="large")
    words.subheader(title, anchor=False)
    words.markdown(text)
    if equation:
        words.latex(equation)
    return figure


def membership_figure(fuzziness: float) -> None:
    """Chart how much each grey level belongs to one of two centres, by each refinement."""
    lines = charts.curves(
        sketches.LEVELS,
        sketches.belonging(fuzziness),
        "Level (centres at 70 and 180)",
        "Belongs to the first",
    )
    widgets.chart(lines, "memberships", "How much each level belongs to the first centre")


def run_on(shape: str, **settings: Any) -> list[Frame]:
    """The frames of one run on a ready set of points."""
    chosen = points.of_shape(shape)
    return lesson_page.run_frames(chosen.item, Settings.of(**settings), (), canvas=chosen.canvas)


def plane(key: str, shape: str, frame: Frame, caption: str = "") -> None:
    """Show a frame, over its own words unless others are given."""
    components.still(
        key, points.of_shape(shape).canvas, frame, caption or f"{frame.title}. {frame.sentence}"
    )


def slider(label: str, low: float, high: float, default: float, step: float = 1) -> Any:
    """A slider that changes only this page's figures, not the settings."""
    limits = {"min_value": low, "max_value": high, "step": step}
    return controls.local_control(st.slider, label, f"learn-{label}", default, **limits)


def link(page: str, label: str, **query: Any) -> None:
    """A link to another page, with these settings and k = 3 unless given."""
    st.page_link(
        shell.page(page),
        label=f"**{label}**",
        query_params={name: str(value) for name, value in ({"k": 3} | query).items()},
        icon=":material/arrow_forward:",
    )


widgets.heading("Learn", "A short course on clustering, in seven parts.")
controls.problems()
tabs = controls.tabs(choices.LEARN_TAB)
idea, starts, refinements, how_many, scores, limits, things, practice, teachers, sources = tabs

if idea.open:
    with idea:
        with topic(
            "Paint it with only a few colours",
            "Suppose you must copy a photo with just three pots of paint. Which three would you "
            "mix?\n\n"
            "A pixel is three numbers from 0 to 255: its red, green and blue **levels**. So each "
            "pixel is a point in a cube, and similar colours sit close together. A crowd of "
            "points is a **cluster**, and the colour that stands for it is its **centre**. The "
            "number of clusters is **k**.\n\n"
            "Every method here has two parts. A **start** makes a first guess at the centres, "
            "and a **refinement** improves it, round by round. Then each pixel is painted with "
            "its centre. How close two colours are is ordinary distance:",
            r"d = \sqrt{(r_1-r_2)^2 + (g_1-g_2)^2 + (b_1-b_2)^2}",
        ):
            pots = slider("Pots of paint, k", 1, LARGEST_K, 3)
            example(f"k = {pots}", k=pots)
            link("steps", "Watch it happen", k=pots)
        with topic(
            "K-means",
            "It is easiest to see with two numbers, as points in a plane. Repeat two steps. "
            "**Assign** each point $x$ to its nearest centre. **Move** each centre $c$ to the "
            "average of its $n$ points. Neither step can raise the error. Stop when no centre "
            "moves as far as the **tolerance**. The end is a good answer, not always the best: "
            "that depends on the start.",
            r"c = \frac{1}{n} \sum_{x \text{ nearest to } c} x",
        ):
            frames = run_on("blobs", k=4, init="random")[1:]
            plane("k-means", "blobs", frames[slider("Step", 1, len(frames), 1) - 1])
            link("steps", "Drag the starts yourself", data="blobs", k=4, init="random")

if starts.open:
    with starts:
        with topic(
            "Random",
            "Draw k pixels blindly, so that a colour $i$ with many pixels $w_i$ is likelier. It "
            "is quick, but the answer depends on luck: two starts in one crowd can leave another "
            "crowd with none. The **seed** fixes the draw. Each figure here shows the starts "
            "alone, before any refining.",
            r"\Pr(i) = w_i \,/\, \textstyle\sum_j w_j",
        ):
            example(
                "Four random starts",
                k=4,
                init="random",
                refine="none",
                seed=slider("Seed", 0, 20, 0),
            )
        with topic(
            "K-means++",
            "Draw one at a time, favouring colours far from the starts so far ($d_i$ is the "
            "distance to the nearest). Luck matters less.",
            r"\Pr(i) \propto w_i\, d_i^2",
        ):
            example("Four k-means++ starts", k=4, init="kmeans++", refine="none")
        with topic(
            "Subtractive",
            "No luck at all. Give each colour a **potential** $P$: how many pixels lie near it, "
            "within about the radius $r_a$. Take the highest peak $c$ as a start. Subtract "
            "potential around it, within about $r_b$, so that the next peak is somewhere else. "
            "$D$ is the squared distance, with a channel running from 0 to 1.",
            r"\begin{gathered} P_i = \textstyle\sum_j w_j\, e^{-4 D_{ij}/r_a^2} \\ P_i \leftarrow "
            r"P_i - P_c\, e^{-4 D_{ic}/r_b^2} \end{gathered}",
        ):
            reach = slider("Neighbourhood radius, ra", 0.05, 1.0, 0.3, 0.05)
            frames = run_on("blobs", k=4, init="subtractive", ra=reach, rb=1.5 * reach)[1:]
            frames = [frame for frame in frames if frame.round is None]
            plane(
                "potential",
                "blobs",
                frames[min(slider("Peaks and flattenings", 0, 7, 0), len(frames) - 1)],
            )
        with topic(
            "Kernel-subtractive",
            "The same, but a **kernel** $K$ bends distance first: beyond its width $\\sigma$, "
            "all colours are about equally far. This is kseg's default. It tries many pairs of "
            "radii and keeps the pair that ends best, which matters more than the kernel does.",
            r"K = e^{-d^2/2\sigma^2} \qquad D = 2\,(1-K)",
        ):
            lines = sketches.influences(reach, slider("Kernel width, sigma", 0.1, 1.5, 0.5, 0.05))
            widgets.chart(
                charts.curves(sketches.LEVELS, lines, "Distance (levels)", "Adds to the potential"),
                "kernel",
                "A neighbour's influence by distance",
            )

if refinements.open:
    with refinements:
        with topic(
            "Fuzzy c-means (FCM)",
            "A pixel belongs partly to every centre, and most to the nearest. That part is its "
            "**membership** $u$. A centre is the average of all pixels, weighted by it.",
            r"u_c = \frac{d_c^{-2/(m-1)}}{\sum_j d_j^{-2/(m-1)}} \qquad c = \frac{\sum u_c^m\, "
            r"x}{\sum u_c^m}",
        ):
            fuzziness = slider("Fuzziness, m", 1.1, 4.0, 2.0, 0.1)
            frame = run_on("blobs", k=4, refine="fcm", fuzziness=fuzziness)[-1]
            plane("shared", "blobs", frame, f"{frame.key}.")
        with topic(
            "Intuitionistic FCM (IFCM)",
            "As FCM, but a little doubt, the **hesitation** $h$, is added to each membership "
            "before the centres move. This is Yager's form, with $a = 0.85$.",
            r"h = 1 - u - (1 - u^a)^{1/a} \qquad u^* = u + h",
        ):
            membership_figure(fuzziness)
        with topic(
            "Gaussian mixture (EM)",
            "Each cluster is a bell-shaped cloud with its own shape $\\Sigma$ and share $\\pi$. "
            "A pixel joins the cloud most likely to have made it, which need not be the nearest. "
            "A long thin cloud can follow a colour into its shadow.",
            r"u_c \propto \pi_c\, \mathcal{N}(x \mid c, \Sigma_c)",
        ):
            refine = (
                "em"
                if controls.local_control(st.toggle, "Learn the shapes", "learn-em", True)
                else "kmeans"
            )
            caption = (
                "EM's ellipses reach two standard deviations."
                if refine == "em"
                else "K-means cuts across them."
            )
            plane("shapes", "stretched", run_on("stretched", k=3, refine=refine)[-1], caption)

if how_many.open:
    with how_many:
        advice = cache.suggestion(space.item, Settings())
        with topic(
            "The knee",
            "More centres always fit better, so the least error cannot choose k. Look for the "
            "**knee**, after which each further cluster gains little. For this picture it is at "
            f"k = {advice.knee}.",
        ):
            errors = {k: cache.rmse(space.item, Settings(k=k)) for k in range(1, 13)}
            widgets.chart(tuning_charts.error_by_k(errors), "knee", "The error at each k")
        with topic(
            "Silhouettes",
            "Let $a$ be a pixel's mean distance to the others in its cluster, and $b$ its mean "
            "distance to those in the nearest other cluster. Its **silhouette** $s$ is near 1 "
            "deep inside a cluster, 0 on a border, and negative where the other cluster suits it "
            "better. Where every cluster has a high mean, the groups are real.\n\nkseg suggests "
            f"k = {advice.k}. {tuning.why(advice)}",
            r"s = \frac{b - a}{\max(a, b)}",
        ):
            if advice.widths:
                figure = tuning_charts.silhouettes(advice)
                widgets.chart(figure, "silhouettes", "Each cluster's silhouette at each k")
            else:
                widgets.note("A picture of one colour has no silhouettes.")
            link("tune", "What do k colours save in a file?", tab="file-size")

if scores.open:
    with scores:
        with topic(
            "RMSE and PSNR: are the colours close?",
            "**RMSE** is how far a painted level typically is from the true one; lower is "
            "better. **PSNR** says the same in decibels; higher is better. Both improve as k "
            "grows, so they cannot choose k alone. They also favour k-means, which aims at "
            "exactly this.",
            r"\begin{gathered} \mathrm{RMSE} = \sqrt{\operatorname{mean}\,(\text{true} - "
            r"\text{painted})^2} \\ \mathrm{PSNR} = 20 \log_{10} (255 / \mathrm{RMSE}) "
            r"\end{gathered}",
        ):
            pots = slider("Number of clusters, k", 1, 32, 3)
            example(f"k = {pots}", k=pots)
        with topic(
            "PRI, VI and covering: would a person agree?",
            "These compare our segments $S$ with **ground truth** $G$ that people drew.\n"
            "- **PRI** is the share of pixel pairs that both put together, or both put apart. 1 "
            "is best.\n"
            "- **VI** is the information, in bits, that each has and the other lacks. 0 is "
            "best.\n"
            "- **Covering** is how well each of their segments overlaps its best match among "
            "ours. 1 is best.",
            r"\begin{gathered} \mathrm{PRI} = \text{agreeing pairs} / \text{all pairs} \\ "
            r"\mathrm{VI} = H(S \mid G) + H(G \mid S) \\ \text{covering} = \sum_{g \in G} "
            r"\frac{|g|}{N} \max_{s \in S} \frac{|g \cap s|}{|g \cup s|} \end{gathered}",
        ):
            truth, ours = sketches.shifted_halves(slider("Move our boundary (%)", 0, 50, 10))
            image = render.for_screen(render.painted(ours + truth, render.distinct_colors(3)))
            widgets.tile(
                image,
                "The middle band is disputed",
                "PRI {:.2f}, VI {:.2f}, covering {:.2f}".format(*agreement(ours, truth)),
            )

if limits.open:
    with limits:
        with topic(
            "Shapes that no start can find",
            "A point joins its nearest centre, so k-means can only cut with straight lines. "
            "No straight line parts two moons or two rings, so no start mends that, and kseg's "
            "kernel only picks the start. **Spectral clustering** follows "
            "chains of neighbours instead.",
        ):
            shape = controls.local_control(
                st.radio,
                "Points",
                "learn-shape",
                "moons",
                options=["moons", "rings"],
                format_func=str.capitalize,
                horizontal=True,
            )
            chosen = points.of_shape(shape)
            frames = lesson_page.limit_frames(chosen.item, Settings(k=2), canvas=chosen.canvas)[1:]
            plane("limits", shape, frames[slider("Attempt", 1, len(frames), 1) - 1])
        with topic(
            "What clustering cannot do",
            "- **Colour does not know things.** A white cloud and a white sheep are one cluster, "
            "however far apart. The Things tab shows a way round.\n"
            "- **Light fools it.** One surface in sun and shade is two colours. Lab with a low "
            "lightness weight helps, as in the figure.\n"
            "- **It overlooks small things.** A big gradient can take two clusters before a "
            "small bright spot gets one.\n"
            "- **It always finds k clusters**, even where there are not k kinds of thing.\n"
            "- **Clusters are not your classes.** To measure healthy against diseased, paint "
            "examples of each on the Measure page.",
        ):
            weight = slider("Lightness weight", 0.05, 1.0, 1.0, 0.05)
            example("Four clusters in Lab", k=4, space="lab", lightness=weight)

if things.open:
    with things:
        with topic(
            "Colour and place",
            "K-means only sees the numbers that describe a pixel. Give it two more, for how far "
            "across and down the pixel is, and near pixels tend to stay together. The **weight** "
            "$p$ says how much that counts. Too much, and the picture is simply cut into tiles.",
            r"(r,\ g,\ b,\ p\,x,\ p\,y)",
        ):
            example(
                "Four clusters",
                k=4,
                features="place",
                place=slider("Weight of place", 0.0, 3.0, 0.5, 0.1),
            )
        with topic(
            "Things",
            "A **pretrained network**, DINOv2, has studied millions of photos with no labels. For "
            "each small patch it gives 384 numbers, its **learned features**. Patches of one kind "
            "of thing get similar numbers, in sun or in shade. kseg cuts the picture into regions "
            "along its edges and averages the numbers in each. It keeps the 16 **directions** in "
            "which they vary most, and runs the very same k-means on those. The figure paints the "
            "first three as red, green and blue.",
        ):
            if has_things := weights.ready():
                features = views.false_color(space.item, Settings(features="things"))
                widgets.tile(features, "Learned features")
        with topic(
            "What it gets wrong",
            "- **It finds kinds, not individuals.** Three zebras are one cluster.\n"
            "- **It always finds k.** Too many split a plain wall; too few join "
            "cup and saucer.\n"
            "- **It sees coarsely.** Something under a thirtieth of the picture across is lost, "
            "and an edge between like colours can be a little off.\n"
            "- **It has no names**, and it learned from everyday photos. On a microscope slide, "
            "check it with care.\n"
            "- **Its RMSE is worse**, because one thing can have many colours.",
        ):
            if has_things:
                result = segmented(k=slider("Number of things, k", 2, 8, 4), features="things")
                widgets.tile(views.drawn(result, views.OUTLINES), f"k = {result.k}")
        link("steps", "Why doesn't it find the objects?", k=4, view="objects")

if practice.open:
    with practice:
        seed = controls.local_control(
            st.number_input,
            "Your seed",
            "student-seed",
            0,
            min_value=0,
            max_value=99_999_999,
            width=320,
            help="Any number. With your picture, it decides the questions and the answers.",
        )
        tasks = exercises.exercises(segmented, cache.picture(space.item), weights.are_here(), seed)
        answers = []
        if len(cache.table(space.item, Settings())) < LARGEST_K:
            st.info("This picture has too few colours for most of these questions. Choose a photo.")
        for task in tasks:
            words, figures = st.columns(2, gap="large")
            with words:
                st.subheader(task.title, anchor=False)
                st.markdown(task.question)
                link(*task.link[:2], **task.link[2])
                key = f"answer-{task.title}-{space.chosen}"
                answers.append(
                    controls.local_control(st.text_area, "Your answer", key, "", max_chars=2000)
                )
            with figures:
                for (title, image), slot in zip(task.figures.items(), st.columns(2), strict=False):
                    with slot:
                        widgets.tile(image, title)
        student = controls.local_control(
            st.text_input, "Your name", "student", "", max_chars=80, width=320
        )
        original = cache.original(space.item)
        widgets.download(
            "Worksheet",
            "kseg-worksheet.html",
            partial(exercises.worksheet, student, space.item.name, original, tasks, answers),
            type="primary",
            help="The questions, your figures and your answers, to print or hand in.",
        )
        answer_sheet = partial(exercises.answer_sheet, space.item.name, seed, tasks)
        widgets.download(
            "Answer sheet", "kseg-answers.html", answer_sheet, help="For this picture and seed."
        )

if teachers.open:
    with teachers, st.container(key="prose"):
        st.subheader(f"A class of {sum(part.minutes for part in PLAN)} minutes", anchor=False)
        st.markdown(
            "It needs no internet. Upload a student's picture in the sidebar, or keep the "
            "sample; these links keep it. The arrow keys or a clicker move through the steps, "
            "and your browser's Back returns here."
        )
        for number, part in enumerate(PLAN, start=1):
            st.markdown(f"**{number}. {part.title} ({part.minutes} minutes).** {part.advice}")
            with st.container(horizontal=True):
                for label, (page, query) in part.links.items():
                    link(page, label, **query)
        st.markdown(
            "**If there is time: why not the objects?** Shuffle the pixels, add place, then "
            "switch to things. For a room with no internet, run `kseg download` first."
        )
        link("steps", "Why doesn't it find the objects?", k=4, view="objects", present=1)

if sources.open:
    with sources, st.container(key="prose"):
        st.markdown(
            "- **K-means:** Lloyd, “Least squares quantization in PCM”, 1982.\n"
            "- **K-means++:** Arthur and Vassilvitskii, “k-means++: the advantages of careful "
            "seeding”, 2007.\n"
            "- **Subtractive clustering:** Chiu, “Fuzzy model identification based on cluster "
            "estimation”, 1994.\n"
            "- **FCM:** Bezdek, *Pattern Recognition with Fuzzy Objective Function Algorithms*, "
            "1981.\n"
            "- **IFCM:** Chaira, “A novel intuitionistic fuzzy C means clustering algorithm and "
            "its application to medical images”, 2011.\n"
            "- **EM:** Dempster, Laird and Rubin, “Maximum likelihood from incomplete data via "
            "the EM algorithm”, 1977.\n"
            "- **Silhouettes:** Rousseeuw, “Silhouettes: a graphical aid to the interpretation "
            "and validation of cluster analysis”, 1987.\n"
            "- **Spectral clustering:** von Luxburg, “A tutorial on spectral clustering”, 2007.\n"
            "- **Learned features:** Oquab and others, “DINOv2: learning robust visual features "
            "without supervision”, 2023.\n"
            "- **Cut-outs:** Ravi and others, “SAM 2: segment anything in images and videos”, "
            "2024.\n"
            "- **Agreement scores and the Berkeley pictures:** Arbeláez, Maire, Fowlkes and "
            "Malik, “Contour detection and hierarchical image segmentation”, 2011."
        )

for tab, following in zip(tabs[:7], list(choices.LEARN_TAB.options.values())[1:], strict=False):
    if tab.open:
        go_on = partial(space.__setitem__, choices.LEARN_TAB, following)
        tab.button(f"Next: {following.lstrip('1234567 ')}", on_click=go_on, type="primary")
