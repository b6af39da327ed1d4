"""Measure a model: python eval.py --model MODEL --data FOLDER"""

from textmusic.evaluation.command import main

if __name__ == "__main__":
    main()
