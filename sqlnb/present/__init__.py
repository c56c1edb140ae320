"""What people see: terminal and notebook display, the report, and result files."""
