"""The studio, locally or as a Hugging Face Space: python app.py"""

from textmusic.console import needing

if __name__ == "__main__":
    with needing("app"):
        from textmusic.ui.app import main

        main()
