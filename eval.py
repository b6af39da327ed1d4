"""Measure a model: python eval.py --model MODEL --data FOLDER"""

from textmusic.console import needing

if __name__ == "__main__":
    with needing("eval"):
        from textmusic.evaluation.command import main

        main()
