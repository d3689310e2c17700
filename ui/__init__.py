"""What people see: reports, charts, layer styles and translations."""
