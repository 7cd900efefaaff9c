"""The Streamlit app. Pages show what the layers below work out."""
