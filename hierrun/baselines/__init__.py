"""The methods of other papers, kept for comparison."""
