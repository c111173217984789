"""A class of fifty minutes, as links."""

from typing import Any, NamedTuple


class Part(NamedTuple):
    """What to do in those minutes, and the links' labels with their pages and settings."""

    title: str
    minutes: int
    advice: str
    links: dict[str, tuple[str, dict[str, Any]]]


def _slides(data: str, k: int, **settings: Any) -> tuple[str, dict[str, Any]]:
    return "steps", {"data": data, "k": k, "present": 1, **settings}


PLAN = (
    Part(
        "The problem",
        3,
        "Ask which four paints the class would mix. Then show kseg's answer.",
        {"Four colours": ("segment", {"k": 4})},
    ),
    Part(
        "K-means",
        8,
        "Let a student place four starts. Step through assign and move, and click the plane to "
        "check the sums there. Then drag a start until the run ends badly.",
        {"Place the starts": _slides("blobs", 4, view="place")},
    ),
    Part(
        "Luck",
        5,
        "Play the race. Press “Find an unlucky start” and play it again. Why is the random run "
        "stuck?",
        {"The race": _slides("blobs", 4, view="race")},
    ),
    Part(
        "A start without luck",
        8,
        "Before each peak is taken, ask the class to point at it. Then go back to the hills, and "
        "move ra, the kernel and sigma. With outliers, the start ignores them until rb is too "
        "wide.",
        {
            "Hills and peaks": _slides("blobs", 4, ra=0.3, rb=0.5),
            "With outliers": _slides("outliers", 3, init="subtractive", ra=0.15, rb=0.2),
        },
    ),
    Part(
        "Soft clusters",
        7,
        "FCM shares the points between centres. EM also learns each cluster's shape: switch its "
        "refinement to k-means, and compare the last steps.",
        {
            "FCM shares": _slides("blobs", 4, init="kmeans++", refine="fcm"),
            "EM's ellipses": _slides("stretched", 3, refine="em"),
        },
    ),
    Part(
        "Where it fails",
        6,
        "Ask whether a better start would find the moons. Then try the rings, and an even scatter.",
        {"Moons": _slides("moons", 2, view="objects")},
    ),
    Part(
        "From the plane to pictures",
        5,
        "These points are the picture's red and green. The last step adds blue.",
        {"Into the cube": _slides("channels", 4, init="kmeans++")},
    ),
    Part(
        "How many, and what they save",
        6,
        "The error keeps falling. Where does one more cluster stop paying?",
        {
            "Error and silhouettes": ("tune", {"k": 4}),
            "File size": ("tune", {"k": 4, "tab": "file-size"}),
        },
    ),
    Part(
        "Homework",
        2,
        "Give each student a seed, or let them use their own picture.",
        {"The worksheet": ("learn", {"tab": "exercises"})},
    ),
)
