"""The model of each impression's click: the stages `count_ads` and `train_ads`, and ranking in memory."""
