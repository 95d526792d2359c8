/// Combining accents take no cell, and East Asian characters take two.
pub fn of_char(c: char) -> usize {
    match c {
        '\u{300}'..='\u{36f}' => 0,
        '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}' => 2,
        _ => 1,
    }
}
