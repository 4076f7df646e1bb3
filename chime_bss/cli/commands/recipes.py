"""`chime-bss recipes`."""

import click


@click.command("recipes")
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the shipped recipes, or print the one called NAME.

    To start a recipe of your own: chime-bss recipes 6ch_mnmf_div > mine.yaml
    """
    from chime_bss.recipe.loading import load_recipe
    from chime_bss.recipe.shipped import shipped_recipe, shipped_recipes

    if name is not None:
        click.echo(shipped_recipe(name).read_bytes(), nl=False)
        return
    recipes = shipped_recipes()
    width = max(map(len, recipes))
    for stem, path in recipes.items():
        click.echo(f"{stem:{width}}  {load_recipe(path).description}")
