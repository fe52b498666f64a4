"""The study's own workforce: a headcount table, its occupations, and adoption by department."""
