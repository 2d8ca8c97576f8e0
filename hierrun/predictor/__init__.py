"""The predictors of runtime, memory and wait, which turn features into forecasts."""
