# Prints `count` transactions, a line each, drawn from `seed` in the proportions of `mix`.

function draw(limit) {
  seed = seed * 48271 % 2147483647
  return seed % limit + 1
}

function draw_kind(  ticket, kind) {
  ticket = draw(100)
  for (kind = 1; ticket > share[kind]; kind++)
    ticket -= share[kind]
  return kind
}

BEGIN {
  split(mix, share)
  for (i = 0; i < count; i++) {
    kind = draw_kind()
    customer = draw(20000)
    product = draw(5000)
    amount = draw(200)
    if (kind == 1)
      printf "SELECT name, balance FROM customers WHERE id = %d;\n", customer
    else if (kind == 2)
      printf "BEGIN; UPDATE customers SET balance = balance + %d.50 WHERE id = %d; " \
        "INSERT INTO payments VALUES (%d, %d.50, 'payment %d'); COMMIT;\n", amount, customer, customer, amount, i
    else if (kind == 3)
      printf "BEGIN; SELECT price FROM products WHERE id = %d FOR UPDATE; " \
        "INSERT INTO orders (customer, product, quantity, placed) VALUES (%d, %d, %d, '2021-06-01') RETURNING id; " \
        "UPDATE products SET stock = stock - 1 WHERE id = %d; COMMIT;\n", product, customer, product, amount, product
    else if (kind == 4)
      printf "SELECT c.name, p.title, o.quantity * p.price AS total FROM orders o JOIN customers c ON c.id = o.customer " \
        "JOIN products p ON p.id = o.product WHERE c.id = %d ORDER BY o.placed DESC LIMIT 5;\n", customer
    else if (kind == 5)
      printf "SELECT region %% 4, count(*), avg(balance) FROM customers WHERE id BETWEEN %d AND %d " \
        "GROUP BY 1 ORDER BY 1;\n", customer, customer + 20
    else if (kind == 6)
      printf "SELECT id, upper(name) FROM customers c WHERE name LIKE 'customer %d%%' AND " \
        "EXISTS (SELECT 1 FROM orders WHERE customer = c.id AND quantity > 3) LIMIT 3;\n", product + 2000
    else
      printf "DELETE FROM orders WHERE id = %d;\n", draw(60000)
  }
}
