"""Evidence of what deviations gain, and the audit that turns it into a bound on a gap."""
