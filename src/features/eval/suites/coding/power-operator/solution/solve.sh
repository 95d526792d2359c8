. "$(dirname "$0")/../../_shared/edit.sh"
swap src/parser.rs 'None => atom(rest),' 'None => power(rest),'
swap src/parser.rs 'fn atom' 'fn power(rest: &mut &str) -> Parsed {
    let base = atom(rest)?;
    match take(rest, "^") {
        Some(operator) => Ok(Expr::Binary(Box::new(base), operator, Box::new(signed(rest)?))),
        None => Ok(base),
    }
}

fn atom'
swap src/lib.rs '            _ => return' "            (_, '^', b) if b < 0 => return Err(Error::Undefined),
            // Beyond 64, only whether the exponent is odd can matter.
            (a, '^', b) => a.checked_pow(b.min(64 + b % 2) as u32),
            _ => return"
swap src/printer.rs 'Expr::X => 4' 'Expr::X => 5'
swap src/printer.rs 'Expr::Binary(..)' "Expr::Binary(_, '^', _) => 4,
        Expr::Binary(..)"
swap src/printer.rs 'Expr::Binary(left,' "Expr::Binary(left, '^', right) => write!(out, \"{} ^ {}\", operand(left, own + 1), operand(right, own - 1)),
            Expr::Binary(left,"
