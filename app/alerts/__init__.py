"""Subscriptions, and the webhooks that they cause."""
