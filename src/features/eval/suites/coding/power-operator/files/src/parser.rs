use crate::{Error, Expr};

type Parsed = Result<Expr, Error>;

pub fn parse(text: &str) -> Parsed {
    let mut rest = text;
    let expr = sum(&mut rest)?;
    if rest.trim().is_empty() {
        Ok(expr)
    } else {
        Err(Error::Syntax)
    }
}

fn take(rest: &mut &str, wanted: &str) -> Option<char> {
    *rest = rest.trim_start();
    let next = rest.chars().next().filter(|next| wanted.contains(*next))?;
    *rest = &rest[1..];
    Some(next)
}

fn chain(rest: &mut &str, operators: &str, operand: fn(&mut &str) -> Parsed) -> Parsed {
    let mut left = operand(rest)?;
    while let Some(operator) = take(rest, operators) {
        left = Expr::Binary(Box::new(left), operator, Box::new(operand(rest)?));
    }
    Ok(left)
}

fn sum(rest: &mut &str) -> Parsed {
    chain(rest, "+-", |rest| chain(rest, "*/", signed))
}

fn signed(rest: &mut &str) -> Parsed {
    match take(rest, "-") {
        Some(_) => Ok(Expr::Negate(Box::new(signed(rest)?))),
        None => atom(rest),
    }
}

fn atom(rest: &mut &str) -> Parsed {
    match take(rest, "x(") {
        Some('x') => Ok(Expr::X),
        Some(_) => {
            let inner = sum(rest)?;
            take(rest, ")").map(|_| inner).ok_or(Error::Syntax)
        }
        None => {
            let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            *rest = after;
            digits.parse().map(Expr::Number).map_err(|_| Error::Syntax)
        }
    }
}
