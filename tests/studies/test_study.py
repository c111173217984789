import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import kseg
from drawings import blobs, encoded
from kseg.cli import main
from kseg.studies import published, summary
from kseg.studies.experiments import SIX

TWO = ["K-means", "Subtractive"]


def table(**errors):
    return pd.DataFrame(
        {"picture": f"p{n}", "method": method, "rmse": error}
        for method, values in errors.items()
        for n, error in enumerate(values)
    )


@pytest.fixture
def folder(tmp_path):
    for name in "pictures", "truth":
        (tmp_path / name).mkdir()
    for n in range(10):
        pixels = kseg.load(encoded(blobs(n))).pixels
        (tmp_path / f"pictures/{n}.png").write_bytes(encoded(pixels))
        (tmp_path / f"truth/{n}_gt.png").write_bytes(
            encoded((pixels[..., 0] > 128) * np.uint8(255))
        )
    return tmp_path


def test_the_statistics_are_scipys():
    generator = np.random.default_rng(0)
    base = generator.uniform(10, 30, 25)
    others = {
        name: base + generator.normal(shift, 1, 25)
        for name, shift in {"b": 1, "c": 0.4, "d": 0}.items()
    }
    rows = kseg.summarize(table(a=base, **others)).set_index("method")
    p = {name: stats.wilcoxon(values, base).pvalue for name, values in others.items()}
    lowest = 0
    for factor, name in zip((3, 2, 1), sorted(p, key=p.get), strict=True):
        row, values, lowest = rows.loc[name], others[name], max(lowest, factor * p[name])
        assert (row["mean"], row["sd"]) == pytest.approx((values.mean(), stats.tstd(values)))
        assert (row["low"], row["high"]) == pytest.approx(
            stats.ttest_rel(values, base).confidence_interval()
        )
        assert (row["p"], row["p_holm"]) == pytest.approx((p[name], min(1, lowest)))


def test_known_answers():
    base, steps = np.full(10, 20.0), np.arange(1, 11)
    found = kseg.summarize(
        table(a=base, b=base - steps, c=base + steps / 1000, d=base + steps * (-1) ** steps, e=base)
    )
    rows = found.set_index("method")
    assert rows.loc["b", ["p", "p_holm"]].tolist() == pytest.approx([2 / 1024, 8 / 1024])
    assert rows[["wins", "ties", "losses"]][1:].values.tolist() == [
        [10, 0, 0],
        [0, 10, 0],
        [5, 0, 5],
        [0, 10, 0],
    ]
    assert summary.verdict(found) == [
        "Over 10 pictures, a has a mean RMSE of 20.00. b (-5.50) is better. c (+0.01) differs for "
        "real, but too little to matter. d (+0.50) and e (+0.00) show no clear difference."
    ]


def test_seeds_are_not_pictures():
    scores = pd.concat([table(a=[20 + seed / 99, 21, 22], b=[10, 11, 12]) for seed in range(50)])
    rows = kseg.summarize(scores)
    assert rows["n"].tolist() == [3, 3] and rows["p"][1] == 0.25
    assert "too few pictures to tell the methods apart: it takes 6" in summary.verdict(rows)[0]


def test_the_published_claims_are_judged_by_the_same_tests():
    noise = np.random.default_rng(0).normal(0, 0.1, (6, 12))
    for means, word in (
        ((20, 20, 19, 21, 40, 14), "Reproduces"),
        ((20, 20, 20, 30, 25, 20), "Does not"),
    ):
        scores = table(**dict(zip(SIX, np.add(noise.T, means).T, strict=True)))
        assert all(line.startswith(word) for line in published.tested(scores))
    assert all(line.startswith("Too few") for line in published.tested(scores[::4]))


def test_a_folder_gives_each_pictures_own_rows_and_a_bad_one_costs_only_its_own(folder):
    (folder / "pictures/bad.png").write_bytes(b"nothing")
    (folder / "truth/3_gt.png").write_bytes(encoded(np.zeros((5, 5), np.uint8)))
    (folder / "truth/4_gt.png").unlink()
    with pytest.warns(match="1 picture skipped, and 2 pictures scored without") as warned:
        scores = kseg.compare(folder / "pictures", [2, 3], TWO, folder / "truth", seeds=3, seed=5)
    assert len(warned) == 1 and len(scores) == 10 * 2 * (3 + 1)
    assert set(scores["picture"][scores["covering"].isna()]) == {"3.png", "4.png"}
    row = scores.query("picture == '7.png' and k == 2 and seed == 6").iloc[0]
    alone = kseg.segment(folder / "pictures/7.png", 2, init="random", seed=6)
    agreement = kseg.agreement(alone.labels, kseg.load_truth(folder / "truth/7_gt.png"))
    assert (row["rmse"], row["covering"], row["truth"]) == (
        alone.rmse,
        agreement.covering,
        "7_gt.png",
    )


def test_pictures_in_memory_take_their_truth_in_order(folder):
    pictures = [kseg.load(folder / f"pictures/{n}.png").pixels for n in (0, 1)]
    truths = [kseg.load_truth(folder / f"truth/{n}_gt.png") for n in (0, 1)]
    scores, one = (
        kseg.compare(*given)
        for given in ((pictures, 3, TWO, truths), (pictures[1], 3, TWO, truths[1]))
    )
    assert scores["pri"][2:].tolist() == one["pri"].tolist()
    assert len(kseg.compare(pictures[1], 3, TWO, truths[1], seeds=2)) == 3
    with pytest.raises(ValueError, match="2 pictures, but 1"):
        kseg.compare(pictures, truth=truths[:1])
    with pytest.raises(ValueError, match="1 to 500 pictures"):
        kseg.compare(pictures[:1] * 501)


def test_the_command_writes_the_librarys_tables_and_replaces_nothing(folder, capsys):
    (folder / "pictures/0.png").rename(folder / "pictures/=<b>.png")
    (folder / "truth/0_gt.png").rename(folder / "truth/=<b>.png")
    arguments = [
        "compare",
        folder / "pictures",
        "--truth",
        folder / "truth",
        "--out",
        folder / "out",
    ]
    arguments = [
        *map(str, arguments),
        "--seeds",
        "2",
        "--methods",
        "k-means,subtractive",
        "--ra=0.3",
    ]
    assert main(arguments) == 0 and "Over 10 pictures" in capsys.readouterr().out
    scores = kseg.compare(folder / "pictures", 3, TWO, folder / "truth", seeds=2, ra=0.3)
    written = pd.read_csv(folder / "out/scores.csv")
    assert written["vi"].tolist() == pytest.approx(scores["vi"].tolist())
    assert written.iloc[-1][["picture", "version"]].tolist() == ["'=<b>.png", kseg.__version__]
    means = pd.read_csv(io.BytesIO((folder / "out/summary.csv").read_bytes()))["mean"]
    assert means[:-2].tolist() == pytest.approx(kseg.summarize(scores)["mean"][:-2].tolist())
    page = (folder / "out/report.html").read_text()
    assert "=&lt;b&gt;.png" in page and "<b>" not in page and "<td>0 to 1</td>" in page
    assert main(arguments) == 2 and "already exists" in capsys.readouterr().err


def test_a_lead_on_most_pictures_is_real_even_if_its_size_is_not_known():
    rows = kseg.summarize(table(a=[20] * 10, b=[*(20 + np.arange(1, 10) / 99), 40]))
    assert rows["p_holm"][1] < 0.01 and rows["finding"][1] == "real, of uncertain size"


def test_masks_beside_the_pictures_are_their_truth_and_a_stray_one_is_no_picture(folder):
    for n in 0, 1:
        (folder / f"pictures/{n}.png").rename(folder / f"truth/{n}.png")
    with pytest.warns(match="no picture has that name"):
        scores = kseg.compare(folder / "truth", methods="FCM")
    assert scores["truth"].tolist() == ["0_gt.png", "1_gt.png"]
    mask = kseg.load(folder / "truth/0_gt.png").pixels
    assert kseg.compare(folder / "truth/0.png", 3, "FCM", mask)["vi"][0] == scores["vi"][0]
