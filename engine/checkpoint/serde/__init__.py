"""The serializer that programs give to savers and caches."""
