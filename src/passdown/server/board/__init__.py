"""The board: pages rendered on the server, which work without script and update live with it."""

from fastapi import APIRouter

from passdown.server.board import actions, audit_pages, entrance, entry_pages, pages
from passdown.server.board.rendering import refusal_page

__all__ = ["refusal_page", "router"]

router = APIRouter(include_in_schema=False)
for _module in (pages, entry_pages, audit_pages, actions, entrance):
    router.include_router(_module.router)
