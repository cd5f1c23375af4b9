"""Box space: the box embeddings of the taxonomy, and the forecast of new concepts."""

import streamlit as st

from pages.widgets.box_hypotheses import PLANE_TAB, TAB_KEY, show_hypotheses
from pages.widgets.box_outcomes import show_outcomes
from pages.widgets.box_papers import show_queued_paper_dialog
from pages.widgets.box_views import show_2d, show_3d, show_animation, show_intervals
from pages.widgets.decisions import show_undo_bar
from pages.widgets.pickers import pick_concept, show_lazy_tabs
from pages.widgets.shell import open_page
from pages.widgets.view import View


def show_boxes(view: View) -> None:
    if not view.snapshot.boxes or not view.snapshot.taxonomy.edges:
        st.info("This step has no boxes to show. A step trains them from the concepts that it finds.")
        return
    show_undo_bar(view)
    tabs = {
        PLANE_TAB: show_2d,
        "3-D": show_3d,
        "All dimensions": show_intervals,
        "Over time": show_animation,
        "Hypotheses": show_hypotheses,
        "What came true": show_outcomes,
    }
    with st.container(key="box-tabs", gap=None):
        with st.container(key="box-picker", width=280):
            pick_concept(view, "Open a concept", placeholder="Open a concept", label_visibility="collapsed")
        show_lazy_tabs(view, TAB_KEY, tabs)
    show_queued_paper_dialog(view)


with open_page(
    "Box space", "A concept is a box around its papers, inside its parent.", requires="step"
) as view:
    show_boxes(view)
