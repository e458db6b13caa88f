import os

# SciPy reads it once, as it is imported. scikit-learn's dispatch needs it too.
os.environ["SCIPY_ARRAY_API"] = "1"
