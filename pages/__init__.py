"""The dashboard: one Streamlit script per page."""
