"""The site. Only `building.py` and `material.py` know MkDocs; the steps themselves do not."""
