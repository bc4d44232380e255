"""The mathematics once more, as plainly as it can be written, for `claims.oracles` to compare the library with.

Nothing here imports the rest of exactquiver, or the SymPy, FLINT and mpmath that it computes with. Matrices are NumPy
arrays of floats, or of the standard library's `Decimal`s where more digits are needed. Samples are columns.
"""
