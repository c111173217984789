"""Stands in for Measure: its components with fixed data, and a log of the acts that arrive."""

import io
import json

import streamlit as st
from PIL import Image

from kseg.ui import session, viewer, widgets
from kseg.ui.measure import parts

acts = session.workspace().local_state.setdefault("log", [])
widgets.heading("Measure", "")
has_strokes = any("paths" in act for act in acts)
parts.history("Paint" if has_strokes else "", "", has_strokes, acts.append)
photo = io.BytesIO()
Image.new("RGB", (600, 400), "white").save(photo, "JPEG")
tools = [viewer.Tool("1", "Leaf", "brush", color="#ff0000"), viewer.Tool("drop", "Drop", "point")]
viewer.viewer("painter", "white", photo.getvalue(), acts.append, tools, crop=(0, 0, 0.5, 1))
rows = [[number, number % 1000] for number in range(1, 20_001)]
parts.table("objects", ["id", "area"], rows, acts.append, [15_000], height=260)
st.text_input("Name")
st.text(json.dumps(acts))
