pub mod cells;
mod fit;

/// Every row has the same number of texts.
pub fn render(rows: &[Vec<&str>], limit: usize) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0).min(limit);
    let mut out = String::new();
    for row in rows {
        let fitted: Vec<_> = row.iter().enumerate().map(|(column, text)| fit::fit(text, width(column))).collect();
        out += fitted.join("  ").trim_end();
        out += "\n";
    }
    out
}
