use crate::Expr;
use std::fmt;

fn strength(expr: &Expr) -> u8 {
    match expr {
        Expr::Binary(_, '+' | '-', _) => 1,
        Expr::Binary(..) => 2,
        Expr::Negate(_) => 3,
        Expr::Number(_) | Expr::X => 4,
    }
}

fn operand(expr: &Expr, at_least: u8) -> String {
    if strength(expr) < at_least {
        format!("({expr})")
    } else {
        expr.to_string()
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let own = strength(self);
        match self {
            Expr::Number(number) => write!(out, "{number}"),
            Expr::X => write!(out, "x"),
            Expr::Negate(inner) => write!(out, "-{}", operand(inner, own)),
            Expr::Binary(left, operator, right) => {
                write!(out, "{} {operator} {}", operand(left, own), operand(right, own + 1))
            }
        }
    }
}
