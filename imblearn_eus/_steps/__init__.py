"""The steps that the estimators are made of."""
