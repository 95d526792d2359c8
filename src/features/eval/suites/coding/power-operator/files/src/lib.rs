mod parser;
mod printer;

pub use parser::parse;

#[derive(Debug, PartialEq)]
pub enum Error {
    Syntax,
    Overflow,
    Undefined,
}

#[derive(Debug, PartialEq)]
pub enum Expr {
    Number(i64),
    X,
    Negate(Box<Expr>),
    Binary(Box<Expr>, char, Box<Expr>),
}

pub fn eval(expr: &Expr, x: i64) -> Result<i64, Error> {
    let value = match expr {
        Expr::Number(number) => Some(*number),
        Expr::X => Some(x),
        Expr::Negate(inner) => eval(inner, x)?.checked_neg(),
        Expr::Binary(left, operator, right) => match (eval(left, x)?, operator, eval(right, x)?) {
            (a, '+', b) => a.checked_add(b),
            (a, '-', b) => a.checked_sub(b),
            (a, '*', b) => a.checked_mul(b),
            (_, '/', 0) => return Err(Error::Undefined),
            (a, '/', b) => a.checked_div(b),
            _ => return Err(Error::Syntax),
        },
    };
    value.ok_or(Error::Overflow)
}
