"""What a campaign on an audience caused, measured against its control group."""
