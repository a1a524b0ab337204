"""One term dictionary, triples as integer columns, and indexes over them."""
