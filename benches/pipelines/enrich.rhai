fn xform(sale) {
    sale.cents = round(sale.price * 100) * sale.qty;
    sale.name = `${sale.first_name} ${sale.last_name}`;
    sale.email = to_lower(sale.email);
    sale
}
