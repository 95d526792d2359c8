use crate::cells;

/// The text, cut or padded to exactly this width.
pub fn fit(text: &str, width: usize) -> String {
    let mut kept = text.to_string();
    if cells::of_text(text) > width {
        let mut used = 0;
        let fits = |c: &char| {
            used += cells::of_char(*c);
            used < width
        };
        kept = text.chars().take_while(fits).chain(['…']).collect();
    }
    let padding = " ".repeat(width - cells::of_text(&kept));
    kept + &padding
}
