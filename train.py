"""Train or fine-tune a model: accelerate launch train.py --data FOLDER --output DIR"""

from textmusic.console import needing

if __name__ == "__main__":
    with needing("train"):
        from textmusic.training.command import main

        main()
