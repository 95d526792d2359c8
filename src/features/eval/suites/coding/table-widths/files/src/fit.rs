/// The text, cut or padded to exactly this width.
pub fn fit(text: &str, width: usize) -> String {
    if text.len() > width {
        format!("{}…", &text[..width - 1])
    } else {
        format!("{text:width$}")
    }
}
