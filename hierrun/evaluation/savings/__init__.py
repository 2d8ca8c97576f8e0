"""What a site would gain: its queue replayed under other estimates, and the waste avoided."""
