"""The studio, locally or as a Hugging Face Space: python app.py"""

from textmusic.ui.app import main

if __name__ == "__main__":
    main()
