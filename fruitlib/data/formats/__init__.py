"""One reader for each label format. Each gives an Annotation."""
