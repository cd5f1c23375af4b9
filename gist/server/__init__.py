"""The dashboard's launcher, configuration, logins and background jobs."""
