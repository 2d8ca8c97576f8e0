"""Record a running job's network traffic, and forecast it (Tseng et al., Euro-Par 2019)."""
