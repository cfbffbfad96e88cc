-- The training: a shop's bulk loads, single statements, reports and upkeep.
CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT NOT NULL, email TEXT UNIQUE, region INT, balance REAL);
CREATE TABLE products (sku TEXT PRIMARY KEY, title TEXT, category INT, price REAL, stock INT) WITHOUT ROWID;
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer INT, sku TEXT, quantity INT CHECK (quantity > 0), placed TEXT);
CREATE TABLE audit (sku TEXT, change INT);
CREATE INDEX orders_by_customer ON orders (customer, placed);
CREATE TRIGGER stock_moved AFTER UPDATE OF stock ON products BEGIN
  INSERT INTO audit VALUES (new.sku, new.stock - old.stock);
END;

INSERT INTO customers
  SELECT value, printf('Customer %d of %s', value * 7919 % 20011, char(65 + value % 26)),
         'user' || (value * 104729 % 1000003) || '@example.org', value % 37, value * 31 % 1000 / 4.0
  FROM generate_series(1, 20000);
INSERT INTO products
  SELECT printf('SKU-%05d', value * 13 % 5003), 'product ' || hex(value * 2654435761 % 65536), value % 60,
         value % 400 + 0.99, 500
  FROM generate_series(1, 5000);
WITH RECURSIVE draws (n, x) AS (SELECT 1, 1 UNION ALL SELECT n + 1, x * 48271 % 2147483647 FROM draws WHERE n < 80000)
INSERT INTO orders
  SELECT n, x % 20000 + 1, printf('SKU-%05d', x / 7 % 5003), x % 9 + 1, date('2020-01-01', (x % 900) || ' days')
  FROM draws;
CREATE INDEX orders_by_sku ON orders (sku);
ANALYZE;

-- Statements one at a time, as an application sends them.
.once shop-statements.sql
SELECT CASE value % 5
  WHEN 0 THEN printf('SELECT name, balance FROM customers WHERE id = %d;', value * 17 % 20000)
  WHEN 1 THEN printf('UPDATE products SET stock = stock - 1 WHERE sku = ''SKU-%05d'';', value % 5003)
  WHEN 2 THEN printf('INSERT INTO orders VALUES (NULL, %d, ''SKU-%05d'', 2, ''2023-01-01'');', value, value % 5003)
  WHEN 3 THEN printf('SELECT p.title, sum(o.quantity) FROM orders o JOIN products p USING (sku) ' ||
                     'WHERE o.customer = %d GROUP BY 1 ORDER BY 2 DESC LIMIT 2;', value * 3 % 20000)
  ELSE printf('DELETE FROM orders WHERE id = %d;', value * 5) END
FROM generate_series(1, 15000);
.output /dev/null
.read shop-statements.sql
.output

SELECT region, count(*), round(sum(quantity * price), 2) FROM orders JOIN customers ON customers.id = customer
  JOIN products USING (sku) GROUP BY region ORDER BY 3 DESC LIMIT 3;
SELECT substr(placed, 1, 7), count(DISTINCT customer), avg(quantity) FROM orders GROUP BY 1 HAVING count(*) > 10 LIMIT 3;
SELECT count(*) FROM customers WHERE name LIKE '%17%of K' OR email GLOB '*99@*';
SELECT count(*) FROM customers c LEFT JOIN orders o ON o.customer = c.id AND o.quantity > 7 WHERE o.id IS NULL;
SELECT count(*) FROM products WHERE sku IN (SELECT sku FROM orders WHERE placed BETWEEN '2020-03-01' AND '2020-06-01');
SELECT max(total) FROM (SELECT (SELECT sum(quantity) FROM orders WHERE customer = c.id) AS total FROM customers c);
SELECT sum(place * running) FROM (
  SELECT rank() OVER w AS place, sum(balance) OVER w AS running FROM customers
  WINDOW w AS (PARTITION BY region ORDER BY balance));
SELECT count(*) FROM (SELECT lower(name) FROM customers UNION SELECT upper(title) FROM products);
SELECT length(group_concat(replace(email, '@', ' at '))) FROM (SELECT email FROM customers ORDER BY name COLLATE NOCASE);
SELECT sum(json_extract(json_object('id', id, 'balance', balance), '$.balance')) FROM customers WHERE id < 8000;

BEGIN;
UPDATE customers SET balance = balance * 1.01 + coalesce(region, 0), name = name || ' (regular)' WHERE region < 20;
UPDATE orders SET customer = customer % 19997 + 1 WHERE id % 4 = 0;
INSERT INTO products SELECT sku, NULL, 0, 1, quantity FROM orders WHERE id < 15000
  ON CONFLICT (sku) DO UPDATE SET stock = stock + excluded.stock;
DELETE FROM orders WHERE placed < '2020-08-01';
COMMIT;
VACUUM;
PRAGMA integrity_check;
