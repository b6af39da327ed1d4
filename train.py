"""Train or fine-tune a model: accelerate launch train.py --data FOLDER --output DIR"""

from textmusic.training.command import main

if __name__ == "__main__":
    main()
