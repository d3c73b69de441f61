-- One row, with a column for each optional input: true if the training sample has none of it.
SELECT
    count(DISTINCT page) < 2 AS pages,
    count(location) = 0 AS locations,
    count_if(len(known_ranks) > 0) = 0 AS positions,
    (SELECT count(*) = 0 FROM ads) AS ads,
    (SELECT count(ads.domain) = 0 FROM ads) AS domains,
    (SELECT count(*) = 0 FROM ads INNER JOIN categories ON ads.domain = categories.domain) AS categories
FROM training
