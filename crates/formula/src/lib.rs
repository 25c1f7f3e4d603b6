//! Formulas and the function library.
