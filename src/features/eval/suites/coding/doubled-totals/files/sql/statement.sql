SELECT c.name, SUM(l.quantity * l.unit_cents) AS billed, COALESCE(SUM(p.cents), 0) AS paid
FROM customers c
LEFT JOIN invoices i ON i.customer_id = c.id
LEFT JOIN lines l ON l.invoice_id = i.id
LEFT JOIN payments p ON p.invoice_id = i.id AND p.received_at BETWEEN :first AND :last
WHERE i.issued_on BETWEEN :first AND :last AND i.status <> 'void'
GROUP BY c.name
ORDER BY billed DESC, c.name;
