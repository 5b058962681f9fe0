"""Mining the rules, and weighing their evidence."""
