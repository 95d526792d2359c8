SELECT
  c.name,
  (SELECT COALESCE(SUM(l.quantity * l.unit_cents), 0)
   FROM invoices i JOIN lines l ON l.invoice_id = i.id
   WHERE i.customer_id = c.id AND i.issued_on BETWEEN :first AND :last AND i.status IS NOT 'void') AS billed,
  (SELECT COALESCE(SUM(p.cents), 0)
   FROM invoices i JOIN payments p ON p.invoice_id = i.id
   WHERE i.customer_id = c.id AND date(p.received_at) BETWEEN :first AND :last) AS paid
FROM customers c
ORDER BY billed DESC, c.name;
